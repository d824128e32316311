// A client script that plays Breakout in the viewer, with no server. Start it from the chat: !script
// scripts/breakout.js
import { emit, onControl, onFrame, takeOver } from "zstar/script";

// The ids of the meshes.
const BOX = 1;
const SPHERE = 2;
// The ids of the objects.
const BALL = 1;
const BAT = 2;
const FIRST_WALL = 3;
const FIRST_BRICK = 10;
// The ids of the HUD's texts.
const SCORE = 1;
const NOTICE = 2;
// The ids of the sounds.
const BOUNCE = 1;
const BREAK = 2;
const LOSE = 3;
const COURT = { side: 10, top: 9, batLine: -8, bottom: -10 };
const RADIUS = 0.3;
const BAT_REACH = 1.7;
const BAT_SPEED = 20;
const BRICK = { columns: 10, width: 2, height: 0.8 };
/** @type {[number, number, number][]} */
const ROWS = [
  [0.95, 0.3, 0.3],
  [1, 0.6, 0.2],
  [1, 0.87, 0.25],
  [0.35, 0.85, 0.4],
  [0.3, 0.65, 1],
];
/** The longest step of the physics. It is short enough that the ball cannot pass through a brick. */
const STEP_SECONDS = 0.01;

/** @type {Map<number, { x: number, y: number }>} */
const bricks = new Map();
/** While `vy` is 0, the ball lies on the bat and waits to be served. */
const ball = { x: 0, y: 0, vx: 0, vy: 0 };
const game = { bat: 0, steering: 0, score: 0, lives: 3, speed: 11 };

/** @param {number} id @param {number[]} place @param {number[]} size @param {[number, number, number]} color */
function block(id, [x = 0, y = 0], [width = 1, height = 1], color) {
  emit("object", id, BOX, [x, y, 0]);
  emit("objectScale", id, [width, height, 1]);
  emit("objectColor", id, [...color, 1]);
}

function layBricks() {
  for (const [row, color] of ROWS.entries()) {
    for (let column = 0; column < BRICK.columns; column++) {
      const id = FIRST_BRICK + row * BRICK.columns + column;
      const x = (column - 4.5) * BRICK.width;
      const y = 6.5 - row * BRICK.height;
      bricks.set(id, { x, y });
      block(id, [x, y], [BRICK.width - 0.15, BRICK.height - 0.15], color);
    }
  }
}

/** @param {string} notice */
function tell(notice) {
  emit("hudText", SCORE, `score ${game.score}   balls ${game.lives}`, [0.5, 0.01], 0.05);
  emit("hudText", NOTICE, notice, [0.5, 0.6], 0.06, [1, 0.87, 0.25, 1]);
}

function serve() {
  if (game.lives === 0) {
    game.score = 0;
    game.lives = 3;
    game.speed = 11;
    layBricks();
  }
  bounceOffBat(0.3);
  tell("");
}

/** @param {number} part where the ball meets the bat, from -1 at the left end to 1 at the right */
function bounceOffBat(part) {
  ball.vx = game.speed * Math.sin(part);
  ball.vy = game.speed * Math.cos(part);
  emit("soundPlay", BOUNCE, 0.5);
}

function hitBricks() {
  for (const [id, { x, y }] of bricks) {
    const inX = BRICK.width / 2 + RADIUS - Math.abs(ball.x - x);
    const inY = BRICK.height / 2 + RADIUS - Math.abs(ball.y - y);
    if (inX <= 0 || inY <= 0) continue;
    if (inX < inY) ball.vx = Math.abs(ball.vx) * Math.sign(ball.x - x);
    else ball.vy = Math.abs(ball.vy) * Math.sign(ball.y - y);
    bricks.delete(id);
    emit("objectScale", id, [0, 0, 0], 0.2);
    emit("soundPlay", BREAK, 0.5);
    game.score += 10;
    game.speed = Math.min(24, game.speed + 0.08);
    if (bricks.size === 0) {
      layBricks();
      ball.vy = 0;
    }
    tell(ball.vy === 0 ? "Cleared! Space serves" : "");
    return;
  }
}

/** @param {number} seconds */
function step(seconds) {
  const limit = COURT.side - BAT_REACH;
  game.bat = Math.max(-limit, Math.min(limit, game.bat + game.steering * BAT_SPEED * seconds));
  if (ball.vy === 0) {
    ball.x = game.bat;
    ball.y = COURT.batLine + RADIUS;
    return;
  }
  ball.x += ball.vx * seconds;
  ball.y += ball.vy * seconds;
  if (Math.abs(ball.x) > COURT.side - RADIUS) ball.vx = -Math.sign(ball.x) * Math.abs(ball.vx);
  if (ball.y > COURT.top - RADIUS) ball.vy = -Math.abs(ball.vy);
  const part = (ball.x - game.bat) / (BAT_REACH + RADIUS);
  if (ball.vy < 0 && Math.abs(ball.y - COURT.batLine) < RADIUS && Math.abs(part) < 1) bounceOffBat(part);
  hitBricks();
  if (ball.y < COURT.bottom) {
    ball.vy = 0;
    game.lives--;
    emit("soundPlay", LOSE, 0.5);
    tell(game.lives > 0 ? "Space serves" : "Game over. Space starts again");
  }
}

takeOver();
emit("controlDef", "generic.turn.x", "move", 1, -100, 100, 1);
emit("controlDef", "generic.fire", "serve", 2, 0, 1, 0);
emit("camera", [0, -3, 26], [7, 0, 0], 48);
emit("sky", [0.05, 0.06, 0.13]);
emit("meshShape", BOX, "box");
emit("meshShape", SPHERE, "sphere", [2 * RADIUS, 2 * RADIUS, 2 * RADIUS]);
emit("soundTone", BOUNCE, "square", 330, 330, 0.06);
emit("soundTone", BREAK, "triangle", 660, 990, 0.1);
emit("soundTone", LOSE, "sawtooth", 300, 60, 0.5);
for (const side of [-1, 1]) block(FIRST_WALL + 1 + side, [side * (COURT.side + 0.25), 0], [0.5, 19], [0.35, 0.4, 0.6]);
block(FIRST_WALL + 1, [0, COURT.top + 0.25], [2 * COURT.side, 0.5], [0.35, 0.4, 0.6]);
block(BAT, [0, 0], [2 * BAT_REACH, 0.5], [0.9, 0.95, 1]);
emit("objectMaterial", BALL, -1, 0.7);
layBricks();
tell("Space serves");

onControl((name, value) => {
  if (name === "generic.turn.x") game.steering = value / 100;
  else if (ball.vy === 0) serve();
});

onFrame((seconds) => {
  const steps = Math.max(1, Math.ceil(seconds / STEP_SECONDS));
  for (let done = 0; done < steps; done++) step(seconds / steps);
  emit("object", BAT, BOX, [game.bat, COURT.batLine - 0.25, 0]);
  emit("object", BALL, SPHERE, [ball.x, ball.y, 0]);
});
