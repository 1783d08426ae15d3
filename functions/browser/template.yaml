AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Scout's optional browser. Give its BrowserFunctionArn output to the main stack.

Parameters:
  Architecture:
    Type: String
    Default: x86_64
    AllowedValues: [x86_64, arm64]
    Description: That of the machine which builds the image.

Resources:
  Function:
    Type: AWS::Serverless::Function
    Metadata:
      DockerContext: ../..
      Dockerfile: functions/browser/Dockerfile
    Properties:
      Description: Renders one page in Chromium.
      PackageType: Image
      Architectures: [!Ref Architecture]
      MemorySize: 2048
      # A call's 25 s, and time to replace a hung browser.
      Timeout: 35
      Role: !GetAtt Role.Arn
      LoggingConfig:
        LogGroup: !Ref Log

  # Strangers' scripts run here without Chromium's sandbox, so the role holds nothing worth taking.
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              Service: lambda.amazonaws.com
            Action: sts:AssumeRole
      Policies:
        - PolicyName: log
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt Log.Arn

  Log:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      RetentionInDays: 14

Outputs:
  BrowserFunctionArn:
    Value: !GetAtt Function.Arn
