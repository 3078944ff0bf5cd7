// npm's ws, with compression. Given a URL it is a client that checks an echo server; without one it is an echo server.
const [, , library, url] = process.argv;
const WebSocket = require(library);
const assert = require("node:assert");
const { randomBytes } = require("node:crypto");
const { once } = require("node:events");

async function check() {
  const socket = new WebSocket(url, { perMessageDeflate: { threshold: 0 } });
  let wire;
  socket.on("upgrade", response => (wire = response.socket));
  await once(socket, "open");
  const text = "naïve € 😀 ".repeat(20000);
  for (const message of ["", text, text, randomBytes(70000)]) {
    socket.send(message);
    const [echo, isBinary] = await once(socket, "message");
    assert.deepStrictEqual(isBinary ? echo : echo.toString(), message);
  }
  socket.send("in ", { fin: false });
  socket.ping("between");
  socket.send("fragments");
  const [[pong], [whole]] = await Promise.all([once(socket, "pong"), once(socket, "message")]);
  assert.strictEqual(`${pong} ${whole}`, "between in fragments");
  socket.close(4001);
  const [code] = await once(socket, "close");
  console.log(`closed with ${code}, compressed: ${Math.max(wire.bytesRead, wire.bytesWritten) < text.length}`);
}

function serve() {
  const server = new WebSocket.Server({ host: "127.0.0.1", port: 0, perMessageDeflate: { threshold: 0 } });
  server.on("listening", () => console.log(`port ${server.address().port}.`));
  server.on("connection", (socket, { socket: wire }) => {
    socket.on("message", (data, binary) => socket.send(data, { binary }));
    socket.on("close", (code, reason) => {
      const compressed = Math.max(wire.bytesRead, wire.bytesWritten) < 100000;
      console.log(`closed with ${code} ${reason} in ${socket.protocol}, compressed: ${compressed}.`);
    });
  });
}

url ? check() : serve();
