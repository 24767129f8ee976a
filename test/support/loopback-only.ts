// No test may reach past this machine, whatever a library's default host is.
const send = globalThis.fetch;
globalThis.fetch = (input, init) => {
  const { hostname } = new URL(input instanceof Request ? input.url : input);
  if (hostname !== "127.0.0.1") throw new Error(`A test tried to reach ${hostname}.`);
  return send(input, init);
};
