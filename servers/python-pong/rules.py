"""The rules of pong, with no network and no clock. The court is centred on 0; x runs along it and y across it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from random import Random
from typing import Generic, TypeVar

LEFT, RIGHT = SIDES = 0, 1

HALF_LENGTH = 9.0  # to a goal line
HALF_WIDTH = 5.0  # to a wall
PADDLE_X = 7.6  # to a paddle's face
PADDLE_LENGTH = 2.2
PADDLE_SPEED = 9.0
BOT_SPEED = 5.0
BOT_ERROR = 1.55  # a little more than a paddle reaches, so the bot sometimes misses
BALL_RADIUS = 0.28
SERVE_SPEED = 8.0
TOP_SPEED = 20.0
SPEED_UP = 1.06  # at each hit
STEEPEST = math.radians(55)  # off a paddle's tip
SERVE_PAUSE = 1.5
VICTORY_PAUSE = 4.0
WINNING_SCORE = 7

_WALL_Y = HALF_WIDTH - BALL_RADIUS  # where the ball's centre turns
_CONTACT_X = PADDLE_X - BALL_RADIUS
_REACH = PADDLE_LENGTH / 2 + BALL_RADIUS
_TRAVEL = HALF_WIDTH - PADDLE_LENGTH / 2


class Event(Enum):
    """Each starts a new flight of the ball, or ends one."""

    SERVE = auto()
    WALL = auto()
    HIT = auto()
    MISS = auto()
    POINT = auto()
    VICTORY = auto()


@dataclass
class Ball:
    x: float = 0.0
    y: float = 0.0
    vx: float = 0.0
    vy: float = 0.0
    missed: bool = False  # it is behind a paddle

    @property
    def heading(self) -> int:
        """The side that it flies towards."""
        return RIGHT if self.vx > 0 else LEFT

    @property
    def seconds_to_wall(self) -> float:
        return _seconds_to(_WALL_Y, self.y, self.vy)

    @property
    def seconds_to_line(self) -> float:
        """Until it reaches the paddle's line or, once past that, the goal line."""
        return _seconds_to(HALF_LENGTH if self.missed else _CONTACT_X, self.x, self.vx)

    @property
    def seconds_to_event(self) -> float:
        return min(self.seconds_to_wall, self.seconds_to_line)

    def fly(self, seconds: float) -> None:
        self.x += self.vx * seconds
        self.y += self.vy * seconds

    def launch(self, towards: int, speed: float, angle: float) -> None:
        self.vx = speed * math.cos(angle) * (1 if towards == RIGHT else -1)
        self.vy = speed * math.sin(angle)

    def arrival(self) -> float:
        """Its y at the next line, after any bounces."""
        unfolded = self.y + self.vy * self.seconds_to_line
        return abs((unfolded - _WALL_Y) % (4 * _WALL_Y) - 2 * _WALL_Y) - _WALL_Y


class Match:
    """One match after another, each to WINNING_SCORE."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self.paddles = [0.0, 0.0]
        self.restart()

    def restart(self) -> None:
        self.scores = [0, 0]
        self.ball = Ball()
        self._pause = SERVE_PAUSE
        self._receiver = self._random.choice(SIDES)
        self._bot_error = 0.0

    @property
    def winner(self) -> int | None:
        return self.scores.index(WINNING_SCORE) if WINNING_SCORE in self.scores else None

    def step(self, seconds: float, steering: Sequence[int | None]) -> list[Event]:
        """Let time pass. Each side steers by -1, 0 or 1, or by None to leave it to the bot."""
        for side, direction in enumerate(steering):
            move = self._bot_move(side, seconds) if direction is None else direction * PADDLE_SPEED * seconds
            self.paddles[side] = _clamp(self.paddles[side] + move, _TRAVEL)
        if self._pause > 0:
            self._pause -= seconds
            return [] if self._pause > 0 else self._resume()
        events = []
        # Going from event to event, a fast ball cannot pass through a paddle.
        while (flight := self.ball.seconds_to_event) <= seconds:
            at_wall = flight == self.ball.seconds_to_wall
            self.ball.fly(flight)
            seconds -= flight
            events.append(self._bounce() if at_wall else self._score() if self.ball.missed else self._meet_paddle())
        self.ball.fly(seconds)
        return events

    def _bot_move(self, side: int, seconds: float) -> float:
        incoming = self.ball.vx != 0 and self.ball.heading == side
        if not incoming or self.ball.missed:
            return 0
        distance = self.ball.arrival() + self._bot_error - self.paddles[side]
        return _clamp(distance, BOT_SPEED * seconds) if abs(distance) > 0.01 else 0

    def _resume(self) -> list[Event]:
        if self.winner is not None:
            self.restart()
            return []
        self._send_ball(self._receiver, SERVE_SPEED, self._random.uniform(-STEEPEST, STEEPEST) / 2)
        return [Event.SERVE]

    def _send_ball(self, towards: int, speed: float, angle: float) -> None:
        self.ball.launch(towards, speed, angle)
        self._bot_error = self._random.uniform(-BOT_ERROR, BOT_ERROR)

    def _bounce(self) -> Event:
        self.ball.vy = -self.ball.vy
        return Event.WALL

    def _meet_paddle(self) -> Event:
        ball = self.ball
        off_centre = (ball.y - self.paddles[ball.heading]) / _REACH
        if abs(off_centre) > 1:
            ball.missed = True
            return Event.MISS
        speed = min(math.hypot(ball.vx, ball.vy) * SPEED_UP, TOP_SPEED)
        self._send_ball(1 - ball.heading, speed, off_centre * STEEPEST)
        return Event.HIT

    def _score(self) -> Event:
        self._receiver = self.ball.heading
        self.scores[1 - self._receiver] += 1
        self.ball = Ball()
        self._pause = SERVE_PAUSE if self.winner is None else VICTORY_PAUSE
        return Event.POINT if self.winner is None else Event.VICTORY


Person = TypeVar("Person")


class Seats(Generic[Person]):
    """Who holds each paddle, and who waits for one."""

    def __init__(self) -> None:
        self.holders: list[Person | None] = [None, None]
        self.waiting: list[Person] = []

    def join(self, person: Person) -> bool:
        """Tell whether the person got a paddle."""
        self.waiting.append(person)
        return self._fill()

    def leave(self, person: Person) -> bool:
        """Tell whether someone else got the person's paddle."""
        if person in self.waiting:
            self.waiting.remove(person)
        else:
            self.holders[self.holders.index(person)] = None
        return self._fill()

    def _fill(self) -> bool:
        if not self.waiting or None not in self.holders:
            return False
        self.holders[self.holders.index(None)] = self.waiting.pop(0)
        return True


def _clamp(value: float, bound: float) -> float:
    return max(-bound, min(value, bound))


def _seconds_to(bound: float, position: float, velocity: float) -> float:
    """Until something reaches bound or -bound, whichever it moves towards."""
    return max((math.copysign(bound, velocity) - position) / velocity, 0) if velocity else math.inf
