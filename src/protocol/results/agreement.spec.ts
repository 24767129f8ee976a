import { expect, test } from "vitest";
import { compareMetrics } from "./agreement.ts";

test.for([
  [{ a: 0 }, { a: 0 }, [true]],
  [{ a: 100 }, { a: 100.5 }, [true]],
  [{ a: 1e-9 }, { a: 2e-9 }, [false]],
  [{ a: -1 }, { a: 1 }, [false]],
  [{ a: "NaN" }, { a: 1 }, [false]],
  [{ a: 1, b: 1 }, { a: 1, constructor: 1 }, [true, false, false]],
])("within 1%%, %j and %j agree as %j", ([before, after, agreements]) => {
  expect(compareMetrics(before, after, 0.01).map(({ agrees }) => agrees)).toEqual(agreements);
});
