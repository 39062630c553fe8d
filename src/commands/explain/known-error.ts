export interface KnownError {
  id: string;
  /** Its current and legacy spellings, and the wording where the code alone is too general. */
  pattern: RegExp;
  meaning: string;
  fix: string;
  /** Rules and topics. */
  see?: string[];
}
