#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { versionsCommand } from './versions';

const EXIT_BAD_USAGE = 2;

// eslint-disable-next-line @typescript-eslint/no-require-imports -- package.json is outside the compiler's root
const { version, description } = require('../../package.json');

const program = new Command('cdk8s-haproxy').description(description).version(version).showHelpAfterError().exitOverride();
program.addCommand(versionsCommand().copyInheritedSettings(program));

try {
  program.parse();
} catch (error) {
  if (!(error instanceof CommanderError)) {
    throw error;
  }
  // Commander has printed the message. Its own code for bad usage is 1, which here means "findings".
  process.exitCode = error.exitCode === 0 ? 0 : EXIT_BAD_USAGE;
}
