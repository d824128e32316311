import { BASES, MAP_NAME, TEAMS } from "./field.ts";
import { introduce } from "./seats.ts";
import { FLAG_IDS, GOAL_IDS, outcomeOf, type Report, snowmanOf, type World } from "./world.ts";

/** The messages that describe the whole game to a player who knows nothing of it. NEWGAME gives a watcher the id 0. */
export function briefing(world: World, player: number): Report[] {
  const reports: Report[] = [["NEWGAME", snowmanOf(world, player)?.id ?? 0, MAP_NAME], ...world.snowmen.map(introduce)];
  for (const team of TEAMS) {
    const { x, y, holder } = world.flags[team];
    reports.push(["ADDMOB", FLAG_IDS[team], x, y, "flag", team, `${team} flag`]);
    reports.push(["ADDMOB", GOAL_IDS[team], BASES[team].x, BASES[team].y, "goal", team, `${team} goal`]);
    if (holder !== null) reports.push(["ATTACHOBJ", FLAG_IDS[team], holder]);
  }
  reports.push(["READY"]);
  if (world.phase !== "waiting") reports.push(["STARTGAME"]);
  if (world.phase === "over") reports.push(["ENDGAME", outcomeOf(world)]);
  for (const { id, x, y, target } of world.snowmen) {
    if (target !== null) reports.push(["MOVEMOB", id, x, y, target.x, target.y]);
  }
  return reports;
}
