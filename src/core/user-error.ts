/** Bad usage or unreadable input. The command line prints its lines, with no stack trace, and exits with 2. */
export class UserError extends Error {
  constructor(...lines: string[]) {
    super(lines.join('\n'));
  }
}
