name: Code change
description: Change the code without a run. It is planned, reviewed and tested.
labels: ["type:infra"]
body:
  - type: textarea
    id: goal
    attributes:
      label: Goal
      description: What should change, and why?
    validations:
      required: true
  - type: textarea
    id: done
    attributes:
      label: Done when
      description: How will a reviewer know that it works?
  - type: input
    id: parent
    attributes:
      label: Parent issue
      description: The issue that called for this change.
      placeholder: "#12"
