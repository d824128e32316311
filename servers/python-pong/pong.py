#!/usr/bin/env python3
"""Two-player pong as a z* server."""

from random import Random

import rules
import view
from zstar import Player, Server

TICK = 1 / 60
PADDLE_INTERVAL = 1 / 20


class Pong:
    def __init__(self, server: Server, random: Random) -> None:
        self.server = server
        self.match = rules.Match(random)
        self.seats = rules.Seats[Player]()
        self.steering: dict[Player, int] = {}
        self.shown_paddles = list(self.match.paddles)
        self.gliding = [True, True]
        server.on_join(self.join)
        server.on_leave(self.leave)
        server.on_control(self.steer)
        server.every(TICK)(self.tick)
        server.every(PADDLE_INTERVAL)(self.show_paddles)
        for message in view.stage():
            server.broadcast(message)
        self.show_paddles()

    def join(self, player: Player) -> None:
        self.steering[player] = 0
        if self.seats.join(player):
            self.start_match()
        else:
            player.send(view.watcher_hint(len(self.seats.waiting)))
            player.send(view.ball(self.match.ball))  # The stored flight would play from its start (SCENE-16).

    def leave(self, player: Player) -> None:
        del self.steering[player]
        if self.seats.leave(player):
            self.start_match()
        self.show_score()
        for place, watcher in enumerate(self.seats.waiting, 1):
            watcher.send(view.watcher_hint(place))

    def steer(self, player: Player, control: int, value: int) -> None:
        self.steering[player] = value

    def start_match(self) -> None:
        self.match.restart()
        self.server.broadcast(view.ball(self.match.ball))
        self.show_score()
        for side, holder in enumerate(self.seats.holders):
            if holder:
                holder.send(view.holder_hint(side))

    def tick(self) -> None:
        if not self.steering:
            return
        scores = list(self.match.scores)
        events = self.match.step(TICK, [self.steering[holder] if holder else None for holder in self.seats.holders])
        if events:
            for message in view.ball(self.match.ball), *view.sounds(events):
                self.server.broadcast(message)
        if self.match.scores != scores:
            self.show_score()

    def show_score(self) -> None:
        for message in view.scoreboard(self.match, [holder.name if holder else "bot" for holder in self.seats.holders]):
            if message not in self.server.scene:
                self.server.broadcast(message)

    def show_paddles(self) -> None:
        """A lost step of a moving paddle is made good by the next, so only the place where it stops is reliable."""
        for side, y in enumerate(self.match.paddles):
            moved = y != self.shown_paddles[side]
            if moved or self.gliding[side]:
                self.server.broadcast(view.paddle(side, y, PADDLE_INTERVAL), reliable=not moved)
            self.shown_paddles[side], self.gliding[side] = y, moved


if __name__ == "__main__":
    Pong(Server("Pong"), Random()).server.main()
