export interface Format {
  name: string;
}
