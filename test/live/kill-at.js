// Preloaded into the command line: kills it just before its KILL_AT-th change to the file system.
const fs = require('fs');

let count = 0;
for (const name of ['writeFileSync', 'renameSync', 'symlinkSync', 'linkSync', 'unlinkSync', 'mkdirSync', 'rmSync']) {
  const real = fs[name];
  fs[name] = (...args) => {
    if (args.some((path) => String(path).startsWith(process.env.KILL_IN)) && ++count === Number(process.env.KILL_AT)) {
      process.kill(process.pid, 'SIGKILL');
    }
    return real(...args);
  };
}
