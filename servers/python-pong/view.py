"""How pong looks and sounds, as messages. The court lies flat: the rules' y runs away from the camera, along -z."""

import functools
import itertools
from collections.abc import Iterator, Sequence

from rules import (BALL_RADIUS, HALF_LENGTH, HALF_WIDTH, PADDLE_LENGTH, PADDLE_X, SIDES, WINNING_SCORE, Ball, Event,
                   Match)
from zstar import Message, message

Vector = tuple[float, float, float]

STEER = 0  # the one control

# An object and its mesh have the same id.
PADDLES = 0, 1
BALL = 2
TITLE = 3
FIRST_FIXTURE = 10

PANEL, HEADING, BANNER, HINT = range(4)
SCORES = 4, 5
NAMES = 6, 7

SIGNS = -1, 1  # of each side's x
COLORS = (0.15, 0.85, 1.0), (1.0, 0.3, 0.6)
NIGHT = 0.02, 0.02, 0.07
LINES = 0.5, 0.58, 0.85
GOLD = 1.0, 0.9, 0.4
PADDLE_SIZE = 0.4, 0.55, PADDLE_LENGTH

TONES = {
    Event.SERVE: ("sine", 520, 780, 0.12),
    Event.WALL: ("square", 230, 220, 0.06),
    Event.HIT: ("square", 460, 490, 0.08),
    Event.POINT: ("sawtooth", 330, 80, 0.45),
    Event.VICTORY: ("triangle", 260, 1040, 1.0),
}


def stage() -> Iterator[Message]:
    """All that never changes."""
    yield message("controlDef", "generic.turn.y", "Move your paddle up and down", STEER, -1, 1, 1)
    yield message("camera", (0, 15.5, 11.5), (-51.5, 0, 0), 46)
    yield message("sky", NIGHT)
    yield message("fog", NIGHT, 21, 38)
    yield message("light", 0, "ambient", (0.7, 0.75, 1), 0.35)
    yield message("light", 1, "directional", (1, 1, 1), 0.55, (-2, 10, 6))
    for side in SIDES:
        yield message("light", 2 + side, "point", COLORS[side], 1.2, (SIGNS[side] * PADDLE_X, 2.5, 0), 11)
        yield from _shape(PADDLES[side], "box", PADDLE_SIZE, COLORS[side], 0.6)
    yield from _shape(BALL, "sphere", (2 * BALL_RADIUS,) * 3, GOLD, 0.8)
    for id, (shape, size, position, color, glow) in zip(itertools.count(FIRST_FIXTURE), _fixtures()):
        yield from _shape(id, shape, size, color, glow)
        yield message("object", id, id, position)
    yield message("meshText", TITLE, "P O N G", 1.3, 0.35)
    yield message("object", TITLE, TITLE, (0, 0.9, -HALF_WIDTH - 1.5))
    yield message("objectRotation", TITLE, (-35, 0, 0))
    yield message("objectColor", TITLE, (*GOLD, 1))
    for event, tone in TONES.items():
        yield message("soundTone", event.value, *tone)
    yield message("hudBox", PANEL, (0, 0), (1, 0.16), (0, 0, 0.03, 0.6))


def _fixtures() -> Iterator[tuple[str, Vector, Vector, Vector, float]]:
    """The shape, size, position, colour and glow of each part of the court."""
    length, width = 2 * HALF_LENGTH, 2 * HALF_WIDTH
    turf = 0.1, 0.13, 0.3
    yield "plane", (90, 1, 60), (0, -0.8, 0), (0.05, 0.05, 0.13), 0
    yield "box", (length + 0.6, 0.8, width + 0.8), (0, -0.4, 0), turf, 0
    yield "cylinder", (3.4, 0.02, 3.4), (0, 0.01, 0), LINES, 0.5
    yield "cylinder", (3.24, 0.02, 3.24), (0, 0.02, 0), turf, 0
    for dash in range(-4, 5):
        yield "plane", (0.1, 1, 0.6), (0, 0.05, dash * 1.1), LINES, 0.5
    for side, sign in enumerate(SIGNS):
        yield "box", (0.14, 0.06, width), (sign * HALF_LENGTH, 0.03, 0), COLORS[side], 1
        yield "box", (length + 0.6, 0.45, 0.4), (0, 0.225, sign * (HALF_WIDTH + 0.2)), (0.2, 0.23, 0.45), 0
        for edge in SIGNS:
            place = sign * (HALF_LENGTH + 0.3) / 2, 0.47, edge * (HALF_WIDTH + 0.2)
            yield "box", (HALF_LENGTH + 0.1, 0.05, 0.12), place, COLORS[side], 1


def _shape(id: int, shape: str, size: Sequence[float], color: Vector, glow: float) -> Iterator[Message]:
    yield message("meshShape", id, shape, size)
    yield message("objectColor", id, (*color, 1))
    if glow:
        yield message("objectMaterial", id, -1, glow)


def ball(ball: Ball) -> Message:
    """Its flight up to the next event, which a client draws with no further message."""
    position = ball.x, BALL_RADIUS, -ball.y
    if not ball.vx:
        return message("object", BALL, BALL, position)
    return message("objectLaunch", BALL, BALL, position, (ball.vx, 0, -ball.vy), (0, 0, 0), ball.seconds_to_event)


def paddle(side: int, y: float, seconds: float) -> Message:
    thickness, height, _ = PADDLE_SIZE
    position = SIGNS[side] * (PADDLE_X + thickness / 2), height / 2, -round(y, 3)
    return message("objectMove", PADDLES[side], PADDLES[side], position, seconds, 1)


def sounds(events: Sequence[Event]) -> Iterator[Message]:
    return (message("soundPlay", event.value, 0.5) for event in events if event in TONES)


def scoreboard(match: Match, names: Sequence[str]) -> Iterator[Message]:
    yield message("hudText", HEADING, f"first to {WINNING_SCORE}", (0.5, 0.07), 0.026, (*LINES, 1))
    for side, sign in enumerate(SIGNS):
        color = *COLORS[side], 1
        yield message("hudText", SCORES[side], str(match.scores[side]), (0.5 + sign * 0.11, 0.025), 0.11, color)
        yield message("hudText", NAMES[side], names[side], (0.5 + sign * 0.45, 0.06), 0.042, color)
    banner = "" if match.winner is None else f"{names[match.winner]} wins!"
    yield message("hudText", BANNER, banner, (0.5, 0.36), 0.09, (*GOLD, 1))


def holder_hint(side: int) -> Message:
    return _hint(f"You play on the {('left', 'right')[side]}. Move with up and down.", COLORS[side])


@functools.cache  # The whole line moves up at once.
def watcher_hint(place: int) -> Message:
    return _hint(f"You are watching, and number {place} in line for a paddle.", LINES)


def _hint(text: str, color: Vector) -> Message:
    return message("hudText", HINT, text, (0.5, 0.975), 0.03, (*color, 1))
