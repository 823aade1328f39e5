package com.benostreamdb.spark.spark35;

import java.util.Iterator;
import java.util.Optional;
import java.util.stream.Stream;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.Token;
import org.apache.spark.sql.catalyst.parser.SqlBaseLexer;
import org.apache.spark.sql.catalyst.parser.UpperCaseCharStream;

/** A CALL statement, cut by Spark's own lexer into the procedure's name and the whole call. */
record CallStatement(String name, String call) {
  static Optional<CallStatement> of(String sql) {
    SqlBaseLexer lexer = new SqlBaseLexer(new UpperCaseCharStream(CharStreams.fromString(sql)));
    lexer.removeErrorListeners();
    Iterator<Token> tokens =
        Stream.generate(lexer::nextToken)
            .takeWhile(token -> token.getType() != Token.EOF)
            .filter(token -> token.getChannel() == Token.DEFAULT_CHANNEL)
            .iterator();
    Token keyword = tokens.hasNext() ? tokens.next() : null;
    if (keyword == null || !keyword.getText().equalsIgnoreCase("CALL")) {
      return Optional.empty();
    }
    int start = keyword.getStopIndex() + 1;
    int nameEnd = -1;
    int end = start;
    while (tokens.hasNext()) {
      Token token = tokens.next();
      if (nameEnd < 0 && token.getType() == SqlBaseLexer.LEFT_PAREN) {
        nameEnd = token.getStartIndex();
      }
      if (token.getType() != SqlBaseLexer.SEMICOLON) {
        end = token.getStopIndex() + 1;
      }
    }
    return nameEnd < 0
        ? Optional.empty()
        : Optional.of(
            new CallStatement(codePoints(sql, start, nameEnd), codePoints(sql, start, end)));
  }

  private static String codePoints(String text, int start, int end) {
    return text.substring(text.offsetByCodePoints(0, start), text.offsetByCodePoints(0, end));
  }
}
