/** Groups digits by thousands. It avoids `Intl`, whose first use takes longer than a small run. */
export const figure = (value: number): string =>
  Math.abs(value) < 1000 ? String(value) : String(value).replace(/\B(?=(\d{3})+$)/g, ',');
