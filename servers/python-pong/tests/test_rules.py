import unittest
from random import Random

import rules
from rules import LEFT, RIGHT, Ball, Event, Match, Seats

STILL = 0, 0


def match_with(ball):
    match = Match(Random(1))
    match.step(rules.SERVE_PAUSE, STILL)
    match.ball = ball
    return match


class MatchTest(unittest.TestCase):
    def test_the_ball_is_served_after_a_pause(self):
        match = Match(Random(1))
        self.assertEqual(match.step(1, STILL), [])
        self.assertEqual(match.step(1, STILL), [Event.SERVE])
        self.assertNotEqual(match.ball.vx, 0)

    def test_paddles_stop_at_the_walls(self):
        match = Match(Random(1))
        match.step(1, (1, -1))
        edge = rules.HALF_WIDTH - rules.PADDLE_LENGTH / 2
        self.assertEqual(match.paddles, [edge, -edge])

    def test_a_wall_turns_the_ball_as_predicted(self):
        match = match_with(Ball(y=4, vx=7, vy=7))
        arrival = match.ball.arrival()
        self.assertEqual(match.step(match.ball.seconds_to_line - 1e-9, STILL), [Event.WALL])
        self.assertAlmostEqual(match.ball.y, arrival)

    def test_a_hit_is_faster_and_angled_by_where_it_lands(self):
        match = match_with(Ball(x=7, y=1, vx=10))
        self.assertEqual(match.step(0.2, STILL), [Event.HIT])
        self.assertTrue(match.ball.vx < 0 < match.ball.vy)
        self.assertGreater(abs(complex(match.ball.vx, match.ball.vy)), 10)

    def test_a_miss_scores_and_the_loser_receives(self):
        match = match_with(Ball(x=7, y=3, vx=10))
        self.assertEqual(match.step(1, STILL), [Event.MISS, Event.POINT])
        self.assertEqual(match.scores, [1, 0])
        match.step(rules.SERVE_PAUSE, STILL)
        self.assertEqual(match.ball.heading, RIGHT)

    def test_a_victory_is_followed_by_a_new_match(self):
        match = match_with(Ball(x=7, y=3, vx=10))
        match.scores[LEFT] = rules.WINNING_SCORE - 1
        self.assertEqual(match.step(1, STILL)[-1], Event.VICTORY)
        self.assertEqual(match.winner, LEFT)
        match.step(rules.VICTORY_PAUSE, STILL)
        self.assertEqual((match.scores, match.winner), ([0, 0], None))

    def test_bots_rally_and_finish_a_match_inside_the_court(self):
        match, events = Match(Random(2)), []
        for _ in range(20_000):
            events += match.step(1 / 30, (None, None))
            self.assertLessEqual(abs(match.ball.y), rules.HALF_WIDTH)
        self.assertIn(Event.VICTORY, events)
        self.assertGreater(events.count(Event.HIT), 2 * events.count(Event.MISS))


class SeatsTest(unittest.TestCase):
    def test_watchers_take_free_paddles_in_turn(self):
        seats = Seats()
        self.assertEqual([seats.join(name) for name in "abcde"], [True, True, False, False, False])
        self.assertEqual([seats.leave(name) for name in "cab"], [False, True, True])
        self.assertEqual(seats.holders, ["d", "e"])
        self.assertFalse(seats.leave("d"))
        self.assertEqual(seats.holders, [None, "e"])
