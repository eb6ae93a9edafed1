import Foundation
import Testing

/// Each real shell loads its script, and is asked to complete a line.
struct CompletionTests {
    private static let cases = [
        ("hallmark ini", "init"), ("hallmark policy rollb", "rollback"),
        ("hallmark serve --app a --priv", "--private-listen"), ("hallmark instances show abc --j", "--json"),
        ("hallmark proxy-config ngi", "nginx"),
    ]

    @Test(arguments: cases)
    func bash(line: String, word: String) async throws {
        let result = try await Shell().run(
            """
            source <(hallmark completions bash); complete -p hallmark > /dev/null
            COMP_WORDS=(\(line)); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _hallmark; echo "${COMPREPLY[@]}"
            """)
        #expect(result.output == "\(word)\n", "\(result)")
    }

    /// An empty answer leaves bash to complete file names.
    @Test func anOperandsChoicesAreOfferedOnlyOnce() async throws {
        let result = try await Shell().run(
            """
            source <(hallmark completions bash); set +u
            COMP_WORDS=(hallmark proxy-config nginx --config ''); COMP_CWORD=4; _hallmark; echo "${#COMPREPLY[@]}"
            """)
        #expect(result.output == "0\n", "\(result)")
    }

    @Test(.enabled(if: Tools.zsh != nil, "zsh is not installed."), arguments: cases)
    func zsh(line: String, word: String) async throws {
        let result = try await Shell().run(
            """
            zsh -f <<'END'
            zmodload zsh/zpty
            zpty shell zsh -fi
            zpty -w shell 'autoload compinit; compinit -u -D; source <(hallmark completions zsh); hallmark() { echo "ran: $*." }; echo re""ady'
            zpty -r shell seen '*ready*'
            zpty -w shell $'\(line)\\t'
            zpty -r shell seen '*ran: *.*'
            print -r -- $seen
            END
            """)
        #expect(result.output.contains(" \(word)."), "\(result)")
    }

    @Test(.enabled(if: Tools.fish != nil, "fish is not installed."), arguments: cases)
    func fish(line: String, word: String) async throws {
        let result = try await Shell().run(
            "HOME=$PWD fish --no-config -c \"hallmark completions fish | source; complete -C '\(line)'\"")
        #expect(result.output == "\(word)\n", "\(result)")
    }
}
