// Runs the KIP workload on a built copy of kip-do 0.13, in-process, on a SQLite file.
//
//   node kip_do.mjs DIR load DATABASE LINES               prints the labels that the lines saved
//   node kip_do.mjs DIR time DATABASE LINES WARM LABELS   prints operations a second, by kind
//
// DIR holds dist/index.js, which Node must be able to import, and node_modules/better-sqlite3.
// LINES and WARM are the workload's JSON Lines. Commands are sent exactly as they stand there.

import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'

const [home, mode, file, linesFile, warmFile, labelsFile] = process.argv.slice(2)
const entry = resolve(home, 'dist/index.js')
const kipDo = await import(pathToFileURL(entry))
const Database = createRequire(entry)('better-sqlite3')

const WRITES = ['upsert', 'assert', 'supersede']

// In kip-do's favour. SQLite uses none of its own indexes for these three lookups, and scans.
const ADDED_INDEXES = [
  'added_tuple ON propositions (tuple_key)',
  'added_key ON concepts (space, schema_ref, key, state)',
  'added_proposition ON assertions (space, proposition_id, state)',
]

/** What kip-do uses of a Durable Object's storage. Statements are prepared once. */
function storageOn(database) {
  const statements = new Map()
  const exec = (text, ...values) => {
    if (!statements.has(text)) statements.set(text, database.prepare(text))
    const statement = statements.get(text)
    if (!statement.reader) return { rowsWritten: statement.run(values).changes }
    const rows = statement.all(values)
    return { toArray: () => rows, [Symbol.iterator]: () => rows.values() }
  }
  return { sql: { exec }, transactionSync: database.transaction((body) => body()) }
}

class Driver {
  timings = {}

  constructor(path, synchronous, labels = {}) {
    this.labels = labels
    this.database = new Database(path)
    this.database.pragma('journal_mode = WAL')
    this.database.pragma(`synchronous = ${synchronous}`)
    this.nexus = kipDo.CognitiveNexus.connect(storageOn(this.database))
    this.nexus.activatePackages([kipDo.COGNITIVE_MEMORY])
    this.session = this.nexus.systemSession()
    for (const index of ADDED_INDEXES) this.database.exec(`CREATE INDEX IF NOT EXISTS ${index}`)
  }

  filled(value) {
    if (typeof value !== 'object' || Array.isArray(value)) return value
    const [[placeholder, label]] = Object.entries(value)
    return placeholder === '$ref' ? { id: this.labels[label] } : this.labels[label]
  }

  /** Each language has its own call, so that no command is parsed twice. */
  callFor({ kind, command }) {
    if (WRITES.includes(kind)) return this.session.execute
    return command.startsWith('FIND') ? this.session.query : this.session.describe
  }

  run(line) {
    const named = Object.entries(line.parameters)
    const parameters = Object.fromEntries(named.map(([name, value]) => [name, this.filled(value)]))
    const timing = (this.timings[line.kind] ??= { operations: 0, seconds: 0 })
    const call = this.callFor(line)
    const start = performance.now()
    const result = call.call(this.session, line.command, parameters)
    timing.seconds += (performance.now() - start) / 1000
    timing.operations += 1
    if (line.expect) return this.check(line, result)
    assert.equal(result.status, 'committed')
    for (const [handle, label] of Object.entries(line.save ?? {})) {
      this.labels[label] = result.handles[handle]
    }
    if (line.save_seq) this.labels[line.save_seq] = result.space_seq
  }

  check(line, result) {
    const [[name, wanted]] = Object.entries(line.expect)
    const found = {
      rows: () => result,
      row_count: () => result.length,
      candidates: () => result[0].candidate_projections.length,
      first_hit: () => result.hits[0].id,
      assertions: () => result.payload.records.assertions.length,
    }[name]()
    assert.deepEqual(found, this.filled(wanted), `${JSON.stringify(line)} answered ${found}`)
  }

  /** Every write runs. A kind of read stops after `limit` seconds, once five have run. */
  runTimed(lines, limit) {
    for (const line of lines) {
      const { operations = 0, seconds = 0 } = this.timings[line.kind] ?? {}
      if (WRITES.includes(line.kind) || seconds < limit || operations < 5) this.run(line)
    }
  }
}

function linesOf(path) {
  return readFileSync(path, 'utf8').trimEnd().split('\n').map((line) => JSON.parse(line))
}

function load() {
  const driver = new Driver(file, 'OFF')
  driver.nexus.transact(() => linesOf(linesFile).forEach((line) => driver.run(line)))
  driver.database.close()
  return driver.labels
}

function time() {
  const warm = new Driver(`${file}-warm`, 'NORMAL')
  warm.runTimed(linesOf(warmFile), 0.2)
  warm.database.close()
  const driver = new Driver(file, 'FULL', JSON.parse(readFileSync(labelsFile, 'utf8')))
  driver.runTimed(linesOf(linesFile), 0.6)
  driver.database.close()
  return driver.timings
}

console.log(JSON.stringify({ load, time }[mode]()))
