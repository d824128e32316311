import type { Room, Thing } from "zstar";
import { Effects } from "./effects.ts";
import type { Layout } from "./layout.ts";
import { MESH, WALL } from "./meshes.ts";
import { colorOf, DANGER, GREY, type Rgb } from "./palette.ts";
import { PieceView } from "./piece-view.ts";
import type { Board, BoardEvent } from "./rules/board.ts";
import { cellsOf } from "./rules/pieces.ts";
import { HEIGHT, landing, WIDTH } from "./rules/well.ts";
import { StackView } from "./stack-view.ts";

/** How long a piece glides to its new cell. The glide can be seen, and the keys still feel direct. */
const GLIDE_SECONDS = 0.05;
const DANGER_HEIGHT = HEIGHT - 5;

/** Shows one board for one round: its well, its stack, the falling piece with its ghost, and the previews. */
export class BoardView {
  private readonly room: Room;
  private readonly layout: Layout;
  private readonly color: Rgb;
  private readonly well: Thing;
  private readonly frame: Thing;
  private readonly meter: Thing;
  private readonly stack: StackView;
  private readonly effects: Effects;
  private readonly piece: PieceView;
  private readonly ghost: PieceView;
  private readonly held: PieceView;
  private readonly next: PieceView[];
  private isStone = false;

  constructor(room: Room, layout: Layout, color: Rgb) {
    this.room = room;
    this.layout = layout;
    this.color = color;
    this.well = room.spawn({ mesh: MESH.grid, position: { x: layout.x - WIDTH / 2 }, glow: 1, smooth: 0.06 });
    const parent = this.well.id;
    this.frame = room.spawn({ mesh: MESH.frame, parent, color, glow: 0.7, smooth: 0.3 });
    this.meter = room.spawn({ mesh: MESH.box, parent, color: DANGER, glow: 1, smooth: 0.15 });
    this.stack = new StackView(room, parent);
    this.effects = new Effects(room, this.well);
    this.piece = new PieceView(room, { parent, glow: 0.4, smooth: GLIDE_SECONDS });
    // The ghost shows where the piece would land. It is set back, so that the piece hides it where they overlap.
    this.ghost = new PieceView(room, { parent, position: { z: -0.2 }, color: { a: 0.3 }, smooth: GLIDE_SECONDS });
    this.held = new PieceView(room, { glow: 0.15 });
    this.next = layout.next.map(() => new PieceView(room, { glow: 0.15 }));
  }

  show(board: Board, events: readonly BoardEvent[]): void {
    for (const event of events) this.react(board, event);
    this.stack.show(board.well);
    if (board.hasLost && !this.isStone) this.stack.turnToStone();
    this.isStone = board.hasLost;
    this.showPiece(board);
    this.showPreviews(board);
    this.showDanger(board);
  }

  remove(): void {
    for (const view of [this.piece, this.ghost, this.held, ...this.next]) view.hide();
    this.stack.remove();
    for (const thing of [this.meter, this.frame, this.well]) this.room.despawn(thing);
  }

  private react(board: Board, event: BoardEvent): void {
    switch (event.type) {
      case "spawn":
        this.hidePiece();
        break;
      case "drop":
        this.effects.trail(event.piece, event.rows);
        this.effects.jolt(0.1);
        break;
      case "lock":
        this.effects.flash(event.piece);
        break;
      case "clear":
        for (const y of event.rows) this.effects.burst(y, board.well[y] ?? "");
        break;
      case "collapse":
        this.stack.collapse(event.rows);
        break;
      case "garbage":
        this.stack.raise(event.count);
        break;
    }
  }

  private showPiece({ piece, well }: Board): void {
    if (piece === null) {
      this.hidePiece();
      return;
    }
    this.piece.show(cellsOf(piece), colorOf(piece.kind));
    this.ghost.show(cellsOf(landing(well, piece)), colorOf(piece.kind));
  }

  private hidePiece(): void {
    this.piece.hide();
    this.ghost.hide();
  }

  private showPreviews({ next, held, canHold }: Board): void {
    for (const [index, slot] of this.layout.next.entries()) {
      const kind = next[index];
      if (kind !== undefined) this.next[index]?.showIn(slot, kind, colorOf(kind));
    }
    if (held !== null) this.held.showIn(this.layout.held, held, canHold ? colorOf(held) : GREY);
  }

  /** Turns the frame red when the stack is near the top, and shows the waiting garbage as a bar on the inner wall. */
  private showDanger({ well, incoming }: Board): void {
    const [r, g, b] = well.length > DANGER_HEIGHT ? DANGER : this.color;
    this.frame.color.r = r;
    this.frame.color.g = g;
    this.frame.color.b = b;
    const rows = Math.min(incoming, HEIGHT);
    this.meter.position.x = this.layout.x < 0 ? WIDTH + WALL : -WALL;
    this.meter.position.y = rows / 2;
    this.meter.position.z = 0.2;
    this.meter.scale.x = 2 * WALL;
    this.meter.scale.y = rows;
    this.meter.scale.z = 0.1;
  }
}
