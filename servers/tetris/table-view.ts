import type { Room } from "zstar";
import { BoardView } from "./board-view.ts";
import { showHud } from "./hud.ts";
import { boardLabels, personalLabels, praiseLabels } from "./labels.ts";
import { type Layout, layoutOf } from "./layout.ts";
import { sideColor } from "./palette.ts";
import type { BoardEvent } from "./rules/board.ts";
import { beatsLeft } from "./rules/round.ts";
import { boardOf, isMatch, type Table } from "./rules/table.ts";
import { ticks } from "./rules/time.ts";
import { buildScenery } from "./scenery.ts";
import { defineSounds, playEvent, playSound } from "./sounds.ts";
import { praise } from "./words.ts";

const PRAISE_TICKS = ticks(1.2);
/** The first HUD id of a player's own labels. It is above the room's ids, so that a banner covers the scores. */
const FIRST_PERSONAL_ID = 100;

/** What is shown for one board. */
interface Side {
  readonly layout: Layout;
  readonly view: BoardView;
  praise: { readonly lines: readonly string[]; readonly until: number } | undefined;
}

/** Makes a room's scene, HUD and sounds follow its table. It reads the table and never changes it. */
export class TableView {
  private readonly room: Room;
  private sides: Side[] = [];
  private round = 0;
  private moment = "";
  private tick = 0;

  constructor(room: Room) {
    this.room = room;
    buildScenery(room);
    defineSounds(room);
  }

  /** Makes the scene match the table. Call it once a tick, with the events that `stepTable` returned. */
  show(table: Table, events: readonly (readonly BoardEvent[])[]): void {
    this.tick++;
    if (table.round !== this.round) this.rebuild(table);
    const labels = table.boards.map((board, index) => {
      const side = this.sides[index] as Side;
      side.view.show(board, events[index] ?? []);
      for (const event of events[index] ?? []) this.announce(side, board.player, event);
      return boardLabels(table, board, side.layout);
    });
    const praised = this.sides.map(({ praise, layout }) =>
      praise !== undefined && this.tick < praise.until ? praiseLabels(praise.lines, layout) : [],
    );
    showHud(this.room, 0, [...labels, ...praised].flat());
    for (const player of this.room.players) showHud(player, FIRST_PERSONAL_ID, personalLabels(table, player.id));
    this.soundPhase(table);
  }

  private rebuild({ round, boards }: Table): void {
    for (const { view } of this.sides) view.remove();
    this.round = round;
    this.sides = boards.map((_, index) => {
      const layout = layoutOf(index, boards.length);
      return { layout, view: new BoardView(this.room, layout, sideColor(index)), praise: undefined };
    });
  }

  private announce(side: Side, id: number, event: BoardEvent): void {
    const player = [...this.room.players].find((candidate) => candidate.id === id);
    playEvent(this.room, player, event);
    if (event.type === "clear") side.praise = { lines: praise(event.clear), until: this.tick + PRAISE_TICKS };
  }

  private soundPhase(table: Table): void {
    const moment = table.phase === "countdown" ? `beat ${beatsLeft(table)}` : table.phase;
    if (moment === this.moment) return;
    this.moment = moment;
    if (table.phase === "countdown") playSound(this.room, "beat");
    if (table.phase === "playing") playSound(this.room, "go");
    if (table.phase !== "over") return;
    for (const player of this.room.players) {
      playSound(player, !isMatch(table) || boardOf(table, player.id)?.hasLost ? "lose" : "win");
    }
  }
}
