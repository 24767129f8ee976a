/** A variable with such a name is withheld from steps and agents, unless it is granted. */
export const SECRET_NAME = /TOKEN(?!IZER)|SECRET|PASSW(?:OR)?D|CREDENTIAL|(?:^|_|API|ACCESS)KEYS?\d*(?:_|$)/i;

export const GITHUB_TOKEN = /(?<![A-Za-z])(?:gh[pousr]_|github_pat_)[\w.-]{20,}/;
