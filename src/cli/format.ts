import { UserError } from '../output/errors.ts';

export function formatOf<Format extends string>({
  json,
  format,
}: {
  json?: boolean;
  format?: Format;
}): Format | 'json' | 'text' {
  if (json && format && format !== 'json')
    throw new UserError(`--json and --format ${format} ask for different output.`, 'Give only one.');
  return json ? 'json' : (format ?? 'text');
}
