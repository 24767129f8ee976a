import { GraphqlResponseError } from "@octokit/graphql";
import { Octokit } from "@octokit/rest";

const octokit = new Octokit();
const routes = new Map();

/** The method and URL that Octokit has for `rest.scope.name`. */
function routeOf(scope, name) {
  const key = `${scope}.${name}`;
  if (!routes.has(key)) {
    const { method, url } = octokit.rest[scope][name].endpoint.DEFAULTS;
    routes.set(key, `${method} ${url}`);
  }
  return routes.get(key);
}

/** As much of Octokit as epm uses, over a `fetch` whose responses carry their `data` as an object. */
export function directClient(baseUrl, fetch) {
  const send = async (method, path, headers, fields) => {
    const body = fields && JSON.stringify(fields);
    const response = await fetch(baseUrl + path, { method, headers, body }).catch((error) => {
      throw Object.assign(new Error(error.message), { status: 500 });
    });
    // The transport makes a real response of a throttle that outlasted its patience.
    const { status, data = { message: "Injected" }, plainHeaders = {} } = response;
    if (status >= 300) throw Object.assign(new Error(data?.message), { status });
    return { status, data, headers: plainHeaders };
  };

  const request = (route, { headers, ...fields } = {}) => {
    const [method, template] = route.split(" ");
    const rest = { ...fields };
    const path = template.replace(/\{(\w+)\}/g, (_, name) => {
      rest[name] = undefined;
      return encodeURIComponent(fields[name]);
    });
    if (method !== "GET") return send(method, path, headers, rest);
    const query = Object.entries(rest).flatMap(([name, value]) =>
      value === undefined ? [] : `${name}=${encodeURIComponent(value)}`,
    );
    return send(method, query.length > 0 ? `${path}?${query.join("&")}` : path, headers);
  };

  const paginate = async (list, fields, map = ({ data }) => data) => {
    const all = [];
    let isDone = false;
    for (let page = 1; !isDone; page++) {
      const response = await list(page > 1 ? { ...fields, page } : fields);
      const data = Array.isArray(response.data)
        ? response.data
        : Object.values(response.data).find(Array.isArray);
      isDone = !response.headers.link;
      all.push(...map({ ...response, data }, () => (isDone = true)));
    }
    return all;
  };

  const graphql = async (query, variables) => {
    const { data, headers } = await send("POST", "/graphql", undefined, { query, variables });
    if (data.errors) throw new GraphqlResponseError({ query, variables }, headers, data);
    return data.data;
  };

  const scopeOf = (scope) =>
    new Proxy({}, { get: (_, name) => (fields) => request(routeOf(scope, name), fields) });
  const rest = new Proxy({ request, paginate }, { get: (own, name) => own[name] ?? scopeOf(name) });
  return { rest, graphql };
}
