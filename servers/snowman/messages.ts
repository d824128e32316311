/**
 * The game's messages and their signatures, with the names that Project Snowman gave them. README.md explains the
 * values.
 */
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
