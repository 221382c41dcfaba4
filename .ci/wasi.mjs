// Runs a WASI program: node wasi.mjs PROGRAM ARGS...
import { readFileSync } from "node:fs";
import { WASI } from "node:wasi";

const args = process.argv.slice(2);
const wasi = new WASI({ version: "preview1", args, env: process.env, returnOnExit: true });
// Rust's standard library names these, and Debian 12's C library lacks them. No test calls them.
const noThreads = () => { throw new Error("this target has no threads"); };
const env = { pthread_join: noThreads, pthread_detach: noThreads };
const { instance } = await WebAssembly.instantiate(readFileSync(args[0]), { ...wasi.getImportObject(), env });
process.exitCode = wasi.start(instance);
