/**
 * The game's messages and their signatures. The names are those of Project Snowman, the game on which this one is
 * based. README.md explains the values.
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
