import HallmarkWire

extension Command {
    static let completions: Command = Command(
        name: "completions", summary: "Print a completion script for bash, zsh or fish.", operand: "bash|zsh|fish",
        notes: """
            Add one of these lines to your shell's start-up file. For zsh, put it after compinit.
              source <(hallmark completions bash)
              source <(hallmark completions zsh)
              hallmark completions fish | source
            """
    ) { arguments in
        let script = CompletionScript(Main.root)
        switch try arguments.requiredOperand("a shell: bash, zsh or fish") {
        case "bash": Terminal.print(script.bash)
        case "zsh": Terminal.print(script.zsh)
        case "fish": Terminal.print(script.fish)
        case let other: throw UsageError("There are no completions for \(other.quoted). Choose bash, zsh or fish.")
        }
        return .success
    }
}

/// Each script finds the command that has been typed so far, and offers its subcommands or its options. Where it has
/// nothing to offer, the shell completes file names.
private struct CompletionScript {
    /// Each path is a command's words, such as `hallmark policy apply`.
    private var commands: [(path: String, subcommands: String, options: String)] = []

    init(_ root: Command) { add(root, at: root.name) }

    private mutating func add(_ command: Command, at path: String) {
        let options = (command.options.map(\.name) + ["help"]).map { "--\($0)" }
        // An operand such as `bash|zsh|fish` lists its choices.
        let choices =
            command.operand?.contains("|") == true ? command.operand?.split(separator: "|").map(String.init) : nil
        commands.append(
            (path, (choices ?? command.subcommands.map(\.name)).joined(separator: " "), options.joined(separator: " ")))
        for subcommand in command.subcommands { add(subcommand, at: "\(path) \(subcommand.name)") }
    }

    /// Sets `offered` from `typed` and `current`, in bash and in zsh.
    private var sharedLookup: String {
        let cases = commands.reversed().map {
            """
                    '\($0.path) ') subcommands='\($0.subcommands)' flags='\($0.options)' ;;
                    '\($0.path) '*) flags='\($0.options)' ;;
            """
        }
        return """
                local subcommands flags offered
                case "hallmark ${typed:+$typed }" in
            \(cases.joined(separator: "\n"))
                esac
                if [[ $current == -* ]]; then offered=$flags; else offered=$subcommands; fi
            """
    }

    var bash: String {
        """
        _hallmark() {
            local typed=${COMP_WORDS[*]:1:COMP_CWORD-1} current=${COMP_WORDS[COMP_CWORD]} word
        \(sharedLookup)
            COMPREPLY=()
            for word in $offered; do
                if [[ $word == "$current"* ]]; then COMPREPLY+=("$word"); fi
            done
        }
        complete -o default -F _hallmark hallmark
        """
    }

    var zsh: String {
        """
        #compdef hallmark
        _hallmark() {
            local typed=${words[2,CURRENT-1]} current=${words[CURRENT]}
        \(sharedLookup)
            if [[ -n $offered ]]; then compadd -- ${=offered}; else _files; fi
        }
        if [[ $funcstack[1] == _hallmark ]]; then _hallmark; else compdef _hallmark hallmark; fi
        """
    }

    var fish: String {
        let cases = commands.reversed().map {
            """
                    case '\($0.path) *'
                        set flags \($0.options)
                        test "$typed" = '\($0.path)'; and set subcommands \($0.subcommands)
            """
        }
        return """
            function __hallmark_offered
                set -l typed (commandline -opc)
                set -l subcommands
                set -l flags
                set typed[1] hallmark
                switch "$typed "
            \(cases.joined(separator: "\n"))
                end
                if string match -q -- '-*' (commandline -ct)
                    string join -- \\n $flags
                else
                    string join -- \\n $subcommands
                end
            end
            complete -c hallmark -n '__hallmark_offered >/dev/null' -f
            complete -c hallmark -a '(__hallmark_offered)'
            """
    }
}
