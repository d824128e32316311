const DRAWN =
  "It decides only what a client draws. No message, and no other byte that the client sends, depends on it.";

/** The MUSTs that no case can check from outside, each with the reason. The coverage page lists them. */
export const UNOBSERVABLE: Readonly<Record<string, string>> = {
  "QUEUE-6": "An account is never sent, so the runner cannot tell whether two of its players have the same one.",
  "QUEUE-9": "A party code does not show how its secret was chosen, and the runner cannot make a client create one.",
  "CALL-12": "Only a game's author knows what is hidden.",
  "RESUME-2":
    "A server can forget a player whose stay its game ends, and nothing tells a client whether that was why. Where one is forgotten at once, the case resume/break says so.",
  "SCENE-3": DRAWN,
  "SCENE-7":
    "It gives numbers their meaning. Any numbers are well-formed, and only a game's author knows what was meant.",
  "SCENE-8": DRAWN,
  "SCENE-9": DRAWN,
  "SCENE-10": DRAWN,
  "SCENE-14": DRAWN,
  "SCENE-15": DRAWN,
  "SCENE-16": DRAWN,
  "WALK-9": DRAWN,
  "UDP-34": "A sender's counters are its own, and a peer cannot advance them. The first ends after 281 terabytes.",
};
