// The server for production. One port has the built page at / and the game at /play/.
import { once } from "node:events";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import express from "express";
import { serve } from "zstar";
import game from "./game.ts";

const { HOST = "127.0.0.1", PORT = "3000", DATA = "data", TRUST_PROXY } = process.env;

// This file runs from dist/server/, so ../page is the built page in dist/page/.
const site = express().use(express.static(fileURLToPath(new URL("../page", import.meta.url))));
const web = createServer(site);
const server = await serve(game, { server: web, path: "/play", data: DATA, trustProxy: TRUST_PROXY || false });
await once(web.listen(Number(PORT), HOST), "listening");
console.log(`listening on http://${HOST}:${server.port}/`);

// Closing the game keeps its players in the store, so they continue when the server is back.
await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
await server.close();
process.exit();
