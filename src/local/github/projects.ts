import { GraphQLError } from "graphql";
import { type Input, issueWithId, notFound } from "./graphql-mutations.ts";
import { APP, type IssueRow, isBot, type ProjectItemRow, type ProjectRow } from "./rows.ts";
import type { Json } from "./shapes.ts";
import type { World } from "./world.ts";

type OptionInput = { readonly id?: string | null; readonly name: string };

/** Like a new board on GitHub. The repository's owner is an organization, and anyone else a person. */
export function createProject(
  world: World,
  owner: string,
  title: string,
  columns = ["Todo", "In Progress", "Done"],
): ProjectRow {
  const number = world.projects.all().filter((project) => project.owner === owner).length + 1;
  const id = `PVT_${owner}_${number}`;
  const options = columns.map((name, index) => ({ id: `${number}o${index}`, name }));
  return world.projects.put(id, { id, owner, number, title, options });
}

/** Projects v2, as one login sees them. Each has one single-select field, `Status`. */
export class Projects {
  constructor(
    private readonly world: World,
    private readonly login: string,
  ) {}

  ownerNode(owner: string): Json {
    return {
      __typename: this.isOrganization(owner) ? "Organization" : "User",
      id: `U_${owner}`,
      login: owner,
      projectV2: ({ number }: { number: number }) => this.node(this.project(`PVT_${owner}_${number}`)),
    };
  }

  itemsOf(issue: IssueRow): Json[] {
    return this.world.projectItems
      .all()
      .filter((item) => item.issue === issue.number && this.reaches(this.world.projects.get(item.project)))
      .map((item) => this.itemNode(item));
  }

  mutations(): Json {
    const { projects, projectItems } = this.world;
    return {
      createProjectV2: ({ input }: Input<{ ownerId: string; title: string }>) => {
        if (isBot(this.login)) notFound("an owner");
        return { projectV2: this.node(createProject(this.world, input.ownerId.slice(2), input.title)) };
      },
      // As on GitHub, an option that is sent without its id is a new one, and its items lose their value.
      updateProjectV2Field: ({ input }: Input<{ fieldId: string; singleSelectOptions?: OptionInput[] }>) => {
        const project = this.project(input.fieldId.replace(/^F_/, ""));
        const options = (input.singleSelectOptions ?? project.options).map(({ id, name }, index) => ({
          id: id ?? `${this.world.clock.now()}o${index}`,
          name,
        }));
        return { projectV2Field: fieldNode(projects.put(project.id, { ...project, options })) };
      },
      addProjectV2ItemById: ({ input }: Input<{ projectId: string; contentId: string }>) => {
        const project = this.project(input.projectId).id;
        const { number } = issueWithId(this.world, input.contentId);
        const id = `PVTI_${project}_${number}`;
        return {
          item: this.itemNode(
            projectItems.get(id) ?? projectItems.put(id, { id, project, issue: number, option: null }),
          ),
        };
      },
      updateProjectV2ItemFieldValue: ({
        input,
      }: Input<{
        projectId: string;
        itemId: string;
        fieldId: string;
        value: { singleSelectOptionId?: string };
      }>) => {
        const { id, options } = this.project(input.projectId);
        const item = projectItems.get(input.itemId);
        if (item?.project !== id || input.fieldId !== `F_${id}`) notFound("a node");
        const option = options.find((one) => one.id === input.value.singleSelectOptionId)?.id;
        if (!option) throw new GraphQLError("The single select option Id does not belong to the field");
        return { projectV2Item: this.itemNode(projectItems.put(item.id, { ...item, option })) };
      },
    };
  }

  private isOrganization(owner: string): boolean {
    return this.world.fullName.startsWith(`${owner}/`);
  }

  /** A workflow's token reaches none, and an App only an organization's. */
  private reaches(project: ProjectRow | undefined): project is ProjectRow {
    if (!project || !isBot(this.login)) return project !== undefined;
    return (
      this.login === APP.login &&
      this.isOrganization(project.owner) &&
      this.world.appGrants.has("organization_projects")
    );
  }

  private project(id: string): ProjectRow {
    const project = this.world.projects.get(id);
    return this.reaches(project) ? project : notFound("a ProjectV2");
  }

  private node(project: ProjectRow): Json {
    const title = { __typename: "ProjectV2Field", id: `T_${project.id}`, name: "Title" };
    const items = (): ProjectItemRow[] =>
      this.world.projectItems.all().filter((item) => item.project === project.id);
    return {
      ...project,
      fields: () => ({ nodes: [title, fieldNode(project)] }),
      items: () => ({ nodes: items().map((item) => this.itemNode(item)) }),
    };
  }

  private itemNode(item: ProjectItemRow): Json {
    const project = this.project(item.project);
    const option = project.options.find(({ id }) => id === item.option);
    return {
      id: item.id,
      project: () => this.node(project),
      content: { __typename: "Issue", number: item.issue },
      fieldValueByName: ({ name }: { name: string }) =>
        option && name === "Status"
          ? { __typename: "ProjectV2ItemFieldSingleSelectValue", optionId: option.id, name: option.name }
          : null,
    };
  }
}

function fieldNode({ id, options }: ProjectRow): Json {
  return { __typename: "ProjectV2SingleSelectField", id: `F_${id}`, name: "Status", options };
}
