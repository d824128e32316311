/** The id and address of a cluster's node. A store gives this in place of a room that another node has loaded. */
export interface NodeAddress {
  readonly node: string;
  readonly host: string;
  readonly port: number;
}
