// A program that reads all of a store, and fails with the cause on its output if anything is wrong.
import { messageOf } from "../printable.ts";
import { openDatabase, unseal } from "./lmdb-file.ts";

try {
  const database = openDatabase(process.argv[2] as string, true);
  const transaction = database.useReadTransaction();
  const { entryCount } = database.getStats() as { entryCount: number };
  const keys = new Set<string>();
  for (const { key, value } of database.getRange({ transaction })) {
    unseal(key, value);
    keys.add(key.toString());
  }
  if (keys.size !== entryCount) throw new Error(`it has ${keys.size} of its ${entryCount} records`);
  if (keys.size > 0 && !keys.has("label")) throw new Error("it has no label");
} catch (error) {
  process.stdout.write(messageOf(error));
  process.exitCode = 1;
}
