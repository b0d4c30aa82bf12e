// Takes a lock, says so, and keeps it: node holder.js '{"url":…,"key":…,"options":…}'
import { connectRedis } from "../../dist/node/redis.js";

const { url, key, options } = JSON.parse(process.argv[2]);
await connectRedis(url, {}, () => {}).lock.acquire(key, options);
process.send("held");
