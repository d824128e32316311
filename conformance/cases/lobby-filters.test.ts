import { expect, test } from "vitest";
import { vectors } from "../standard/vectors.ts";
import { filtersFor, passes } from "./lobby-filters.ts";

const withListings = vectors("lobby").filter(({ listing }) => listing !== undefined);

test.for(withListings)("the runner reads the filter as its vector says: $name", (vector) => {
  expect(passes(vector.filter, vector.listing)).toBe(vector.passes);
});

test.for([{ seats: 4 }, { map: "desert" }, { ranked: false }])(
  "%o passes some of its filters, and not all",
  (listing) => {
    const [key] = Object.keys(listing);
    const own = filtersFor(listing).filter((filter) => filter.includes(key));
    expect(new Set(own.map((filter) => passes(filter, listing)))).toEqual(new Set([true, false]));
  },
);
