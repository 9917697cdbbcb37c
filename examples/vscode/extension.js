// Starts `pktool lsp` when the first schema is opened.
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const command = vscode.workspace.getConfiguration("pktool").get("path");
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "pks" }));
  client = new LanguageClient("pktool", "pktool", { command, args: ["lsp"] }, { documentSelector });
  return client.start();
};

exports.deactivate = () => client?.stop();
