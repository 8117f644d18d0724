// What views/reports/page_explorer.cpp writes. A `Text` is an index into `texts`, and a `Place` one into a graph's nodes.

type Text = number;
export type Place = number;

export type NodeRow = [
  name: Text,
  operator: Text,
  title: Text,
  dtype: Text,
  sizes: Text,
  valOrder: Text,
  specOrder: Text,
  source: Text,
  kind: number,
  layout: number,
];

export type Card = [node: Place, result: Place, x: number, y: number, height: number, edges: Text, ...lines: Place[]];

export interface Graph {
  /** Indices into `Data.nodes`. */
  nodes: number[];
  cards: Card[];
  /** By place. */
  cardOf: number[];
}

export interface Stop {
  title: string;
  depth: number;
  /** Indices into `Data.graphs`. */
  before: number | null;
  after: number;
  /** For each place after, the place before, or -1. */
  partners: Place[];
  /** Added, removed and changed are 0, 1 and 2. A removed node's place is in the graph before. */
  changes: [kind: number, node: Place, what: Text][];
  marks: [node: Place, label: Text][];
}

export interface Data {
  texts: string[];
  nodes: NodeRow[];
  graphs: Graph[];
  stops: Stop[];
  start: { step: string; node: string };
  leftOut: number;
}
