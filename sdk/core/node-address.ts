/** A room that another node has. */
export interface NodeAddress {
  readonly node: string;
  readonly host: string;
  readonly port: number;
}
