/** A room that another node has. */
export interface Elsewhere {
  readonly node: string;
  readonly host: string;
  readonly port: number;
}
