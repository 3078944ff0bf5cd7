// With a URL, a client that has bodies echoed over HTTP/2. Without, a server that echoes them, with hints and trailers.
const http2 = require('node:http2');
const crypto = require('node:crypto');

const [url] = process.argv.slice(2);
if (url) {
  const session = http2.connect(url, { maxSessionMemory: 100 });
  const echoes = Array.from({ length: 150 }, (_, i) => new Promise((resolve, reject) => {
    const body = crypto.randomBytes(i * 2000);
    const stream = session.request({ ':method': 'POST', ':path': '/' }).on('error', reject);
    const pieces = [];
    stream.on('data', piece => pieces.push(piece)).on('end', () => resolve(body.equals(Buffer.concat(pieces))));
    stream.end(body);
  }));
  Promise.all(echoes).then(results => {
    console.log(`${results.filter(Boolean).length} echoed`);
    session.close();
  });
} else {
  const server = http2.createServer({ settings: { maxConcurrentStreams: 8 } }).on('stream', stream => {
    stream.additionalHeaders({ ':status': 103 });
    stream.respond({ ':status': 200 }, { waitForTrailers: true });
    stream.on('wantTrailers', () => stream.sendTrailers({ 'x-sum': '42' }));
    stream.pipe(stream);
  });
  server.listen(0, '127.0.0.1', () => console.log(`port ${server.address().port}.`));
}
