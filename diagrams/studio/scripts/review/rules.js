/** The transitions, states and numbers that cite a rule. */
export function citing(chart, rule) {
  return {
    edges: chart.edges.filter((edge) => edge.rules.includes(rule)),
    states: Object.values(chart.states).filter((state) =>
      [...state.enter, ...state.exit].some((action) => action.rule === rule),
    ),
    numbers: Object.entries(chart.policy).filter(([, setting]) => setting.rule === rule),
  };
}

export function rulesOf(chart) {
  const actions = Object.values(chart.states).flatMap((state) => [...state.enter, ...state.exit]);
  const named = [...chart.edges.flatMap((edge) => edge.rules), ...actions.map((action) => action.rule)];
  return [...new Set(named)].filter(Boolean).sort((one, other) => one.localeCompare(other, "en", { numeric: true }));
}
