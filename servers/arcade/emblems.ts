// The picture on each cabinet's screen. Each letter is a pixel whose colour is in `INKS`, and a dot is an empty pixel.

export const INKS: Readonly<Record<string, readonly number[]>> = {
  c: [0.1, 0.85, 0.95],
  y: [1, 0.82, 0.15],
  p: [0.72, 0.35, 1],
  g: [0.3, 0.9, 0.35],
  r: [1, 0.28, 0.3],
  b: [0.25, 0.5, 1],
  o: [1, 0.55, 0.12],
  w: [0.95, 0.95, 1],
};

const picture = (rows: string): string[] => rows.trim().split(/\s+/);

export const TETRIS = picture(`
  ....ppp..
  .....p...
  .........
  c........
  c......yy
  cgg...byy
  ggrr.obbb`);

export const TANK = picture(`
  .........
  ggg......
  .gggg.y.r
  ggg....r.
  ....w.rrr
  ....w.rrr
  ....w.r.r`);

export const SNOWMAN = picture(`
  .rrr..bbb
  .www..bbb
  .wwwo.b..
  ..r...b..
  .wwwyyb..
  wwwww.b..
  .www..b..`);

export const ARENA = picture(`
  ....r....
  ..rr.rr..
  ..r...r..
  rr..y..rr
  ..r...r..
  ..rr.rr..
  ....r....`);

export const WALK = picture(`
  ...rrr.w.
  ..rrrrrw.
  .rrrrrrr.
  .wywwwyw.
  .wwwwwww.
  .wywowyw.
  gwwwowwwg`);

export const CLOCK = picture(`
  ..ccccc..
  .c..w..c.
  c...w...c
  c...wyy.c
  c.......c
  .c.....c.
  ..ccccc..`);

/** A globe, for the servers from the configuration file. */
export const ELSEWHERE = picture(`
  ...bbb...
  ..bggbb..
  .bgggbbb.
  .bbgbbgg.
  .bbbbggb.
  ..bbbgb..
  ...bbb...`);
