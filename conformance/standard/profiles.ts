// The standard's profiles, from spec/profiles.json. spec/profiles.md explains the members.
import { readSpec } from "./spec-files.ts";

/** A part of the standard that a server or a client can claim to have. */
export type ProfileName =
  "core" | "binary" | "datagram" | "state" | "resume" | "scene" | "calls" | "lobby" | "accounts";

export interface Profile {
  readonly name: ProfileName;
  readonly chapters: readonly string[];
  readonly needs: readonly ProfileName[];
  readonly server: string | null;
  readonly client: string | null;
  readonly variant: "binary" | "datagram" | null;
  readonly groups: readonly string[];
  readonly observable: readonly string[];
}

/** Every profile. Each stands after those that it needs. */
export const PROFILES: readonly Profile[] = JSON.parse(readSpec("profiles.json")).profiles;
