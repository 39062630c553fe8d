/** Whether a mapping polls, or is about to. */
export const isOn = ({ state }: { state: string }): boolean => !['Disabled', 'Disabling', 'Deleting'].includes(state);
