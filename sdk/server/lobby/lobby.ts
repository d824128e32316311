import type { ServerContext } from "../context.ts";
import { ListWatchers } from "./list-watchers.ts";
import { RoomDirectory } from "./room-directory.ts";
import { RoomPicker } from "./room-picker.ts";

/**
 * The parts of a server that let clients find rooms (spec/lobby.md). The `RoomRegistry` keeps the directory up to date,
 * and admission uses the other two.
 */
export class Lobby {
  readonly directory: RoomDirectory;
  readonly picker: RoomPicker;
  readonly watchers: ListWatchers;

  constructor(context: ServerContext, localRooms: ReadonlyMap<string, { readonly isCreating: boolean }>) {
    this.directory = new RoomDirectory(context.groupCommit?.store);
    this.picker = new RoomPicker(context, this.directory, localRooms);
    this.watchers = new ListWatchers(context, this.directory);
  }
}
