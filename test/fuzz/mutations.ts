const MISFITS: unknown[] = [
  undefined,
  null,
  true,
  -1,
  0.5,
  1e300,
  '',
  "x' \r\n.*",
  'x'.repeat(5000),
  [],
  [null],
  ["'"],
  {},
  { toString: 1, length: 1e300 },
];

/** The JSON with one part, or the whole, replaced by something of another shape: in every place, and in every way. */
export function mutationsOf(json: unknown): unknown[] {
  if (typeof json !== 'object' || json === null) return MISFITS;
  const inside = Object.entries(json).flatMap(([key, member]) =>
    mutationsOf(member).map((misfit): unknown => Object.assign(structuredClone(json), { [key]: misfit })),
  );
  return [...MISFITS, ...inside];
}
