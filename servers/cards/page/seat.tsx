import type { ReactNode } from "react";
import type { TableView } from "./server.ts";

/** One player at the table. During a round, it has the backs of that player's cards. */
export function Seat({ seat, timer }: { seat: TableView["seats"][number]; timer?: ReactNode }) {
  const { name, cardCount, isAway, hand } = seat;
  const notes = [hand && "you", cardCount > 0 && `${cardCount} card${cardCount === 1 ? "" : "s"}`, isAway && "away"];
  return (
    <li className={isAway ? "seat away" : "seat"} aria-current={Boolean(timer)}>
      <bdi className="name">{name}</bdi>
      <span className="quiet">{notes.filter(Boolean).join(" · ") || "ready"}</span>
      {cardCount > 0 && (
        <span className="backs" aria-hidden="true">
          {[...Array(Math.min(cardCount, 10)).keys()].map((number) => (
            <span key={number} className="back" />
          ))}
        </span>
      )}
      {timer}
    </li>
  );
}
