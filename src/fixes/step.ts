/** One thing to do, in words and in each form that it has. Commands stay as arguments until they are shown. */
export interface Step {
  text: string;
  /** Arguments to `sqs-triage`. */
  command?: string[];
  /** Arguments to `aws`. */
  aws?: string[];
  terraform?: string;
}
