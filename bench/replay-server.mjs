// The serving limit: a bare node:http server that replays the answers it is sent.
import { createServer } from 'node:http';

let replies = [];
let next = 0;
const server = createServer((request, response) =>
  request.resume().on('end', () => response.end(replies[next++ % replies.length])),
).listen(0, '127.0.0.1');

process.on('message', (texts) => {
  replies = texts.map((text) => Buffer.from(text));
  process.send(server.address().port);
});
