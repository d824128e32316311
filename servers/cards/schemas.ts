// What clients may send. The build bundles zod into this module, so that zstar does not depend on it.
import * as z from "zod";
import { DECK, SUITS } from "./deck.ts";

export const tableOptions = z.object({
  stakes: z.int().min(0).max(1000),
  seatCount: z.int().min(2).max(4),
});

export const playInput = z.object({
  card: z.enum(DECK),
  suit: z.enum(SUITS).optional(),
});
