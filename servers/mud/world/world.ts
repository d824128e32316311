import type { Ware } from "../play/items.ts";
import type { MonsterKind } from "../play/monsters.ts";
import { type Direction, leavesWorld, tileBeside } from "./grid.ts";
import type { Sheets } from "./sheets.ts";

export const FULL_STOCK = 10;
export const MAX_MONSTERS = 10;
export const MAX_PLAYERS = 20;

export type Tile =
  | { readonly kind: "grass" | "water" | "forest" }
  | { readonly kind: "house"; readonly isPrivate: boolean; readonly description: string };

export interface Monster {
  readonly slot: number;
  readonly kind: MonsterKind;
  readonly tile: number;
  /** A number that goes up each time the slot gets a new monster, or its monster comes back to life. */
  readonly life: number;
  readonly isAlive: boolean;
}

/** A wall has one key, whichever side it is seen from. */
function exitKey(tile: number, direction: Direction): string {
  if (direction === "east" || direction === "south") return `exit/${tile}/${direction}`;
  return `exit/${tileBeside(tile, direction)}/${direction === "west" ? "east" : "south"}`;
}

/**
 * Reads and writes one world's sheet as tiles, walls, monsters and stock. An empty sheet is all grass, with a fully
 * stocked merchant.
 */
export class World {
  readonly id: string;
  private readonly sheets: Sheets;

  constructor(sheets: Sheets, id: string) {
    this.sheets = sheets;
    this.id = id;
  }

  tile(tile: number): Tile {
    const text = this.text(`tile/${tile}`) || "grass";
    const [, word, description = ""] = /^(\w+) ?(.*)$/s.exec(text) ?? [];
    if (description === "") return { kind: word as "grass" };
    return { kind: "house", isPrivate: word === "private", description };
  }

  setTile(at: number, tile: Tile): void {
    this.sheets.write(
      this.id,
      `tile/${at}`,
      tile.kind === "house" ? `${tile.isPrivate ? "private" : "open"} ${tile.description}` : tile.kind,
    );
  }

  admits(tile: number, player: string): boolean {
    return player === this.id || !this.text(`tile/${tile}`).startsWith("private ");
  }

  isOpen(tile: number, direction: Direction): boolean {
    return leavesWorld(tile, direction) || this.text(exitKey(tile, direction)) !== "closed";
  }

  setExit(tile: number, direction: Direction, isOpen: boolean): void {
    this.sheets.write(this.id, exitKey(tile, direction), isOpen ? "open" : "closed");
  }

  /** All of the world's monsters, including the dead ones, which come back after a while. */
  get monsters(): Monster[] {
    return Array.from({ length: MAX_MONSTERS }, (_, slot) => slot).flatMap((slot) => {
      const [kind, tile] = this.text(`monster/${slot}`).split(" ");
      const life = this.rank(`life/${slot}`);
      return kind
        ? {
            slot,
            kind: kind as MonsterKind,
            tile: Number(tile),
            life,
            isAlive: this.text(`kill/${slot}/${life}`) === "",
          }
        : [];
    });
  }

  livingAt(tile: number): Monster[] {
    return this.monsters.filter((monster) => monster.isAlive && monster.tile === tile);
  }

  /** Puts a new monster into a slot, or empties the slot if no kind is given. */
  setMonster(slot: number, tile: number, kind?: MonsterKind): void {
    this.sheets.write(this.id, `monster/${slot}`, kind === undefined ? "" : `${kind} ${tile}`);
    this.revive(slot);
  }

  revive(slot: number): void {
    this.sheets.write(this.id, `life/${slot}`, "");
  }

  /**
   * Records who has killed a monster. If both sides of a network partition record the same kill, the record that the
   * world's owner made as the controller has the higher rank, and so wins.
   */
  recordKill({ slot, life, kind }: Monster, killer: string, name: string, controller: string): void {
    this.sheets.write(this.id, `kill/${slot}/${life}`, `${killer} ${name} ${kind}`, Number(controller === this.id));
  }

  /** The supply of a ware less all its sales. It is below 0 if both sides of a partition have sold the same wares. */
  balance(ware: Ware): number {
    return (
      FULL_STOCK +
      this.rank(`supply/${ware}`) -
      this.sheets.entries(this.id, `sold/${ware}/`).reduce((sum, [, { rank }]) => sum + rank, 0)
    );
  }

  stock(ware: Ware): number {
    return Math.max(0, this.balance(ware));
  }

  soldTo(ware: Ware, buyer: string): number {
    return this.rank(`sold/${ware}/${buyer}`);
  }

  /**
   * Records a buyer's total of a ware. Each buyer has its own entry, so that the sales on both sides of a partition add
   * up.
   */
  recordSale(ware: Ware, buyer: string, count: number): void {
    this.sheets.write(this.id, `sold/${ware}/${buyer}`, "", count);
  }

  restock(ware: Ware): void {
    const lack = FULL_STOCK - this.balance(ware);
    if (lack > 0) this.sheets.write(this.id, `supply/${ware}`, "", this.rank(`supply/${ware}`) + lack);
  }

  private text(key: string): string {
    return this.sheets.get(this.id, key)?.text ?? "";
  }

  private rank(key: string): number {
    return this.sheets.get(this.id, key)?.rank ?? 0;
  }
}
