import { type ReactNode, useState } from "react";
import { Stakes } from "./coins.tsx";
import { playerName, setPlayerName } from "./identity.ts";
import type { Visit } from "./server.ts";

const STAKES = [0, 10, 50, 200];
const SEAT_COUNTS = [2, 3, 4];

/** Lets the player choose a name and stakes, and then find a table, open one, or enter an invitation code. */
export function PlayForm({ coins, onVisit }: { coins: number; onVisit(visit: Visit): void }) {
  const [chosenStakes, setStakes] = useState(10);
  const [seatCount, setSeatCount] = useState(2);
  const [isPrivate, setPrivate] = useState(false);
  const stakes = chosenStakes <= coins ? chosenStakes : 0;

  function joinByCode(form: FormData) {
    onVisit({ kind: "join", room: "table", invitation: String(form.get("code")) });
  }

  return (
    <section className="panel play">
      <label className="field">
        Your name
        <input defaultValue={playerName()} maxLength={20} onChange={({ target }) => setPlayerName(target.value)} />
      </label>
      <Choice legend="Stakes" values={STAKES} max={coins} value={stakes} onChange={setStakes}>
        {(amount) => <Stakes amount={amount} />}
      </Choice>
      <button type="button" className="primary large" onClick={() => onVisit({ kind: "quick", stakes })}>
        Quick play
      </button>

      <h2>Or open a table</h2>
      <Choice legend="Seats" values={SEAT_COUNTS} value={seatCount} onChange={setSeatCount}>
        {String}
      </Choice>
      <div className="row">
        <label className="check">
          <input type="checkbox" checked={isPrivate} onChange={({ target }) => setPrivate(target.checked)} />
          Private
        </label>
        <button type="button" onClick={() => onVisit({ kind: "create", stakes, seatCount, isPrivate })}>
          Open a table
        </button>
      </div>

      <h2>Or follow an invitation</h2>
      <form className="row" action={joinByCode}>
        <input name="code" aria-label="Invitation code" placeholder="Invitation code" autoComplete="off" required />
        <button type="submit">Join</button>
      </form>
    </section>
  );
}

interface ChoiceProps {
  legend: string;
  values: number[];
  value: number;
  /** Higher values cannot be chosen. */
  max?: number;
  onChange(value: number): void;
  children(value: number): ReactNode;
}

function Choice({ legend, values, value, max = Number.POSITIVE_INFINITY, onChange, children }: ChoiceProps) {
  return (
    <fieldset className="choice">
      <legend>{legend}</legend>
      {values.map((one) => (
        <label key={one}>
          <input
            type="radio"
            name={legend}
            checked={one === value}
            disabled={one > max}
            onChange={() => onChange(one)}
          />
          {children(one)}
        </label>
      ))}
    </fieldset>
  );
}
