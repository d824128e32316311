/** Project Snowman's messages, by its own names. The README says what the values are. */
export const messages = {
  MOVEME: "ffff",
  ATTACK: "iff",
  GETFLAG: "iff",
  SCORE: "ff",
  READY: "",
  NEWGAME: "is",
  STARTGAME: "",
  ENDGAME: "s",
  ADDMOB: "iffsss",
  REMOVEMOB: "i",
  MOVEMOB: "iffff",
  STOPMOB: "iff",
  ATTACHOBJ: "ii",
  ATTACKED: "iii",
  RESPAWN: "iff",
} as const;

export type Messages = typeof messages;
