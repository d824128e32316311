import { useRooms } from "zstar/react";
import { Stakes } from "./coins.tsx";
import { type Visit, watchTables } from "./server.ts";

/** The live list of the public tables. */
export function TableList({ coins, onVisit }: { coins: number; onVisit(visit: Visit): void }) {
  const { rooms, status, reconnect } = useRooms(watchTables, []);
  return (
    <section className="panel tables">
      <h2>Tables</h2>
      {(status === "failed" || status === "closed") && (
        <button type="button" onClick={reconnect}>
          Load the list again
        </button>
      )}
      {rooms?.length === 0 && <p className="quiet">No table is open. Quick play opens one for you.</p>}
      <ul>
        {rooms?.map(({ name: room, listing: { stakes, seatCount, names, isOpen } }) => (
          <li key={room}>
            <div>
              <bdi className="name">{names.join(", ") || "Between rounds"}</bdi>
              <p className="quiet">
                <Stakes amount={stakes} /> · {isOpen ? `${names.length}/${seatCount} seats` : "playing"}
              </p>
            </div>
            <button type="button" onClick={() => onVisit({ kind: "join", room })}>
              Watch
            </button>
            {isOpen && (
              <button
                type="button"
                className="primary"
                disabled={stakes > coins}
                onClick={() => onVisit({ kind: "join", room, sits: true })}
              >
                Sit
              </button>
            )}
          </li>
        ))}
      </ul>
    </section>
  );
}
